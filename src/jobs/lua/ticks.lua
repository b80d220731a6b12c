#!lua flags=allow-oom
-- Scheduled jobs. The server cannot evaluate a schedule, so replicas propose each step (see
-- jobs/plan.hpp), and it takes a proposal only for the state and the time that it was made for.
-- That is what makes a claim happen once, and a repeated request harmless.
--
-- head   schedule, since, version   what all replicas follow, and from when
--        serial      changes with every step; it starts from a token, so it never repeats
--        cursor      every tick up to here is claimed, or recorded as skipped
--        ended       when the last run was over;  paused, resumed;  triggered: when, while pending
--        expires     when the job is forgotten
--        run         the claimed tick, until its attempts and recovery are over:
--                    tick, attempt, recovery, triggered; due, while it has no runner;
--                    retry_after, recovers: what follows a failure, in case the runner dies;
--                    failed_token, error: of the last attempt that failed

--#include "lua/batch.lua"
--#include "lua/machine.lua"
--#include "jobs/lua/runs.lua"
--#include "jobs/lua/history.lua"

local verbs = machine.verbs
machine.kinds = { job = true }

local HOUR_MS = 3600000
local RETENTION_MS = 30 * 24 * HOUR_MS

local SKIP_REASONS = {
    running = 'an earlier run was not over',
    paused = 'the job was paused',
    missed = 'no replica claimed it in time',
    replaced = 'the schedule was replaced',
}

function machine.on_open() end

function machine.on_close()
    if not head.kind then
        store.delete()
    else
        watchers.tell()
        -- A job has no loose records to look for.
        head.tidy_at = now + 1
        store.save(math.max(head.expires, head.runner and head.runner.expires or 0))
    end
end

-- By the hour, so that the key's expiry is seldom written.
local function keep_past(tick)
    local expires = math.max(now, tick or 0) + RETENTION_MS
    head.expires = math.max(head.expires, expires - expires % HOUR_MS + HOUR_MS)
end

local function changed()
    head.serial = head.serial + 1
end

local function skip(record, reason)
    record.outcome, record.error = 'skipped', SKIP_REASONS[reason]
    if reason ~= 'paused' then
        history.announce(record)
    end
    history.add(record)
end

-- Moves the run on after an attempt or its recovery.
local function advance(time, failed, retryable)
    local run = head.run
    if failed and not run.recovery and retryable and run.retry_after then
        run.attempt, run.due = run.attempt + 1, time + run.retry_after
    elseif failed and not run.recovery and run.recovers then
        run.recovery, run.due = true, time
    else
        head.run, head.ended = nil, time
    end
    changed()
    -- Otherwise the others have nothing to do before the next tick, which they know.
    if head.run or head.triggered or string.find(head.schedule, '^delay ') then
        watchers.notify()
    end
end

local function end_attempt(time, outcome, problem, retryable)
    local run, runner = head.run, head.runner
    local record = {
        outcome = outcome, error = problem, tick = run.tick, attempt = run.attempt,
        recovery = run.recovery, triggered = run.triggered, token = runner.token,
        started = runner.since, duration = time - runner.since, process = runner.process,
    }
    if outcome == 'died' then
        history.announce(record)
    end
    history.add(record)
    head.runner, run.failed_token, run.error = nil, runner.token, problem
    advance(time, outcome ~= 'succeeded', retryable)
end

local function end_dead_attempt()
    local time = math.min(now, head.runner.expires)
    end_attempt(time, 'died', 'its runner died or lost its lease', true)
end

-- For verbs that need the job. Not for `finish`: a runner's late word is better than a guess.
local function on_job(verb)
    return function(id, lease, fields)
        if not head.kind then
            return format('missing %d', now_us)
        elseif runs.runner_has_expired() and not runs.is_runner(id) then
            end_dead_attempt()
        end
        return verb(id, lease, fields)
    end
end

-- Fields: serial; made and expires, the times between which it holds; cursor; skips, each as
-- "FIRST LAST COUNT REASON;"
local function is_current(proposal)
    return proposal.serial == head.serial and proposal.made <= now
        and not (proposal.expires and proposal.expires <= now)
end

local function account_for_ticks(proposal)
    for first, last, count, why in string.gmatch(proposal.skips, '(%d+) (%d+) (%d+) (%a+);') do
        skip({ tick = tonumber(first), last_tick = tonumber(last), ticks = tonumber(count) }, why)
    end
    head.cursor = proposal.cursor
    changed()
end

-- Creates the job, if the proposal has no serial, or else replaces its schedule.
-- Fields: a proposal; schedule, since, version, next_tick; for a job that the server has lost,
-- paused and ended. Answers: done | stale
function verbs.define(_, _, fields)
    if not is_current(fields) then
        return 'stale'
    elseif not head.kind then
        head.kind, head.serial, head.watchers, head.records = 'job', take_tokens(1), { size = 0 }, 0
        head.paused, head.ended = fields.paused, fields.ended
    end
    account_for_ticks(fields)
    head.schedule, head.since, head.version = fields.schedule, fields.since, fields.version
    head.expires = 0
    keep_past(fields.next_tick)
    watchers.notify()
    return 'done'
end

local actions = {}

function actions.claim_tick(fields)
    head.run = { tick = fields.tick, attempt = 1 }
end

function actions.claim_trigger()
    head.run, head.triggered = { tick = head.triggered, attempt = 1, triggered = true }, nil
end

function actions.drop_trigger()
    skip({ tick = head.triggered, triggered = true }, 'missed')
    head.triggered = nil
end

function actions.drop_attempt()
    local run = head.run
    skip({ tick = run.tick, attempt = run.attempt, triggered = run.triggered }, 'missed')
    run.error = run.error or SKIP_REASONS.missed
    advance(now, true, false)
end

-- Fields: a proposal; action; for a claim, claims, tick, retry_after and recovers.
-- Answers: a grant | done | stale | missing
verbs.step = on_job(function(id, lease, fields)
    if runs.is_runner(id) then
        return runs.grant(id, lease)
    elseif not is_current(fields) then
        return 'stale'
    end
    account_for_ticks(fields)
    if actions[fields.action] then
        actions[fields.action](fields)
    end
    if not fields.claims then
        return 'done'
    end
    head.run.retry_after, head.run.recovers = fields.retry_after, fields.recovers
    return runs.grant(id, lease)
end)

-- A claim that was not used costs no attempt. Answers: done
function verbs.give_back(id)
    if runs.is_runner(id) then
        head.runner, head.run.due = nil, now
        changed()
        watchers.notify()
    end
    return 'done'
end

-- Fields: outcome, error, retryable. Answers: finished | gone
function verbs.finish(id, _, fields)
    if not runs.is_runner(id) then
        return 'gone'
    elseif fields.outcome == 'died' then
        end_dead_attempt()
    else
        end_attempt(now, fields.outcome, fields.error, fields.retryable)
    end
    return 'finished'
end

-- Fields, from a replica: watch, for how long it wants to hear of changes; next_tick.
-- Answers: missing NOW_US, or an array, with 0 for what is not set:
--   job NOW_US SERIAL VERSION SINCE CURSOR ENDED RESUMED PAUSED TRIGGERED
--   the schedule
--   TICK ATTEMPT RECOVERY TRIGGERED HELD_UNTIL DUE FAILED_TOKEN ERROR, or '' if there is no run
--   for a replica, the lines of the news
verbs.look = on_job(function(id, _, fields)
    local run, news = head.run, {}
    if fields.watch then
        watchers.add(id, fields.watch)
        keep_past(fields.next_tick)
        news, head.news = head.news or news, nil
    end
    return {
        format('job %d %d %d %d %d %d %d %d %d', now_us, head.serial, head.version, head.since,
            head.cursor, head.ended or 0, head.resumed or 0, head.paused and 1 or 0,
            head.triggered or 0),
        head.schedule,
        run and format('%d %d %d %d %d %d %d ', run.tick, run.attempt, run.recovery and 1 or 0,
            run.triggered and 1 or 0, head.runner and head.runner.expires or 0, run.due or 0,
            run.failed_token or 0) .. (run.error or '') or '',
        unpack(news),
    }
end)

-- Answers: an array of `history`, then a line for each record | missing
verbs.history = on_job(function()
    return history.append_to({ 'history' })
end)

-- Answers: done | pending | missing
verbs.trigger = on_job(function()
    if head.triggered then
        return 'pending'
    end
    head.triggered = now
    changed()
    watchers.notify()
    return 'done'
end)

-- Fields: paused, or none to resume. Answers: done | missing
verbs.pause = on_job(function(_, _, fields)
    if head.paused ~= fields.paused then
        head.paused, head.resumed = fields.paused, head.paused and now or head.resumed
        changed()
        watchers.notify()
    end
    return 'done'
end)

-- Answers: done | running
function verbs.forget()
    if head.runner and not runs.runner_has_expired() then
        return 'running'
    end
    head.kind = nil
    return 'done'
end

return run_batch(machine.answer, machine.finish)
