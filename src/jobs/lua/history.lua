-- A job's latest records, in a ring of fields "history:N".
--
-- head     records   how many were ever written
--          news      lines for records that no runner has reported; the next replica to look does
--
-- A line is "OUTCOME TICK LAST_TICK TICKS ATTEMPT RECOVERY TRIGGERED TOKEN STARTED MS PID HOST",
-- then a newline and the error.

local history = {}

do
    local SIZE, MAX_NEWS = 100, 8

    local function field(number)
        return format('history:%d', number % SIZE)
    end

    local function line(record)
        return format('%s %d %d %d %d %d %d %d %d %d %s\n', record.outcome, record.tick,
            record.last_tick or record.tick, record.ticks or 1, record.attempt or 0,
            record.recovery and 1 or 0, record.triggered and 1 or 0, record.token or 0,
            record.started or 0, record.duration or 0, record.process or '0 ')
            .. (record.error or '')
    end

    function history.announce(record)
        head.news = head.news or {}
        head.news[math.min(#head.news + 1, MAX_NEWS)] = line(record)
    end

    -- Ticks that are skipped in a row for one reason share a record, so a pause pushes nothing out.
    function history.add(record)
        local latest = record.ticks and head.records > 0 and store.get(field(head.records))
        local ran_between = latest and head.run and head.run.tick > (latest.last_tick or 0)
        if latest and latest.ticks and latest.error == record.error and not ran_between then
            latest.last_tick, latest.ticks = record.last_tick, latest.ticks + record.ticks
            store.put(field(head.records), latest)
        else
            head.records = head.records + 1
            store.put(field(head.records), record)
        end
    end

    -- The line of the latest record that is not of skipped ticks.
    function history.last_run()
        for number = head.records, math.max(1, head.records - SIZE + 1), -1 do
            local record = store.get(field(number))
            if record.outcome ~= 'skipped' then
                return line(record)
            end
        end
    end

    function history.append_to(answer)
        for number = math.max(1, head.records - SIZE + 1), head.records do
            answer[#answer + 1] = line(store.get(field(number)))
        end
        return answer
    end
end
