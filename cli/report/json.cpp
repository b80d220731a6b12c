#include "report/json.hpp"

#include "output.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <span>
#include <utility>

namespace latchkey::cli::report {
namespace {

std::int64_t in_milliseconds(Duration duration) {
    return duration.value() / std::chrono::milliseconds{1};
}

Json json_time(const std::optional<Timestamp>& time, std::string_view zone = "UTC") {
    return time ? Json(to_rfc3339(*time, zone)) : Json{};
}

Json json_of(const std::vector<Participant>& participants, ObjectKind kind) {
    Json list = Json::array();
    for (const Participant& each : participants) {
        Json& json = list.emplace_back(Json::object());
        json["host"] = each.host;
        json["pid"] = each.pid;
        json["label"] = each.label;
        json["age_ms"] = each.age ? Json(in_milliseconds(*each.age)) : Json{};
        json["lease_left_ms"] = in_milliseconds(each.lease_left);
        json["token"] = each.token == 0 ? Json{} : Json(each.token);
        if (kind == ObjectKind::barrier) {
            json["id"] = each.id;
            json["absent"] = each.absent;
        } else if (kind == ObjectKind::phaser) {
            json["arrived"] = each.arrived;
        } else if (kind == ObjectKind::election) {
            json["value"] = each.id;
            json["revoked"] = each.revoked;
        } else if (each.permits > 0 || each.shared) {
            json["permits"] = each.permits;
            json["shared"] = each.shared;
            json["revoked"] = each.revoked;
        }
    }
    return list;
}

void add_job(Json& json, const JobInfo& job) {
    json["schedule"] = job.status.schedule;
    json["zone"] = job.status.zone;
    json["paused"] = job.status.paused;
    json["last_run"] = job.last_run ? report::json_of(*job.last_run, job.status.zone) : Json{};
    json["next_run"] =
        job.status.paused ? Json{} : json_time(job.status.next_tick, job.status.zone);
}

bool survives_json(const std::string& text) {
    return printable(text) == text || Json::parse(json_text(text)) == text;
}

} // namespace

std::string json_text(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string json_line(const Json& json) {
    return json_text(json) + "\n";
}

void JsonArray::print(const Json& element) {
    constexpr std::size_t worth_a_write = 65536;
    unprinted_ += (std::exchange(empty_, false) ? "[\n" : ",\n") + json_text(element);
    if (unprinted_.size() >= worth_a_write) {
        cli::print(std::exchange(unprinted_, ""));
    }
}

void JsonArray::finish() {
    cli::print(empty_ ? "[]\n" : unprinted_ + "\n]\n");
}

Json json_of(const JobRecord& record, std::string_view zone) {
    Json json{{"tick", to_rfc3339(record.tick, zone)},
              {"outcome", to_string(record.outcome)},
              {"attempt", record.attempt},
              {"recovery", record.recovery},
              {"triggered", record.triggered}};
    if (record.outcome == JobOutcome::skipped) {
        json["last_tick"] = to_rfc3339(record.last_tick, zone);
        json["ticks"] = record.ticks;
    } else {
        json["host"] = record.host;
        json["pid"] = record.pid;
        json["token"] = record.token;
        json["started"] = to_rfc3339(record.started, zone);
        json["duration_ms"] = in_milliseconds(record.duration);
    }
    if (!record.error.empty()) {
        json["error"] = record.error;
    }
    return json;
}

Json json_of(const ObjectInfo& object) {
    Json json;
    json["name"] = object.name;
    if (!survives_json(object.name)) {
        json["name_hex"] =
            fmt::format("{:02x}", fmt::join(std::as_bytes(std::span{object.name}), ""));
    }
    json["kind"] = to_string(object.kind);
    json["state"] = to_string(object.state);
    if (!object.cause.empty()) {
        json["cause"] = object.cause;
    }
    json["holders"] = json_of(object.holders, object.kind);
    json["waiters"] = json_of(object.waiters, object.kind);
    switch (object.kind) {
    case ObjectKind::semaphore:
        json["used"] = object.reached;
        json["permits"] = object.total;
        break;
    case ObjectKind::latch:
        json["counted"] = object.reached;
        json["count"] = object.total;
        json["ids"] = object.ids;
        break;
    case ObjectKind::barrier:
    case ObjectKind::phaser:
        json["arrived"] = object.reached;
        json["parties"] = object.total;
        json[object.kind == ObjectKind::phaser ? "phase" : "generation"] = object.generation;
        break;
    case ObjectKind::once:
        json["done_at"] = json_time(object.done_at);
        break;
    default:
        break;
    }
    if (object.job) {
        add_job(json, *object.job);
    }
    if (object.expires_at) {
        json["expires_at"] = json_time(object.expires_at);
    }
    return json;
}

} // namespace latchkey::cli::report
