-- Opens an object of any kind as its own state machine would find it now. All of that happens in
-- memory: a script that includes this neither closes the object nor sends its pushes.
--
-- objects.load() returns nil for what counts as missing, or else
--   state, cause, reached, total, generation   as in latchkey/inspect.hpp
--   holders, waiters                           lists; or `runner`, which is a record

--#include "lua/machine.lua"

local objects = {}

do
    -- A machine may touch every record as it opens an object. So one with more records than this is
    -- taken as stored while any of them lives, since those keep it up to date.
    local SMALL = 64
    local NOBODY = { size = 0 }
    local caught_up

    -- The server defines functions anew on each call, so a machine is defined when first needed.
    local function on_demand(define)
        local defined
        return function()
            if not defined then
                defined = { verbs = {} }
                define(defined)
            end
            return defined
        end
    end

    -- luacheck: push ignore 2.. 4.. (each has a machine of its own, and little of it is used)
    local pool_machine = on_demand(function(machine)
        --#include "sync/lua/pool.lua"
        --#include "sync/lua/plain_layout.lua"
        --#include "sync/lua/plain.lua"
    end)
    local barrier_machine = on_demand(function(machine)
        --#include "sync/lua/brief_layout.lua"
        --#include "sync/lua/arrivals.lua"
    end)
    local phaser_machine = on_demand(function(machine)
        --#include "sync/lua/parties.lua"
        --#include "sync/lua/census.lua"
        --#include "sync/lua/waiters.lua"
        --#include "phaser/lua/members.lua"
        machine.on_open = members.drop_dead
    end)
    -- luacheck: pop

    local function catch_up(its_machine, records)
        if (records <= SMALL or head.horizon <= now) and not caught_up then
            caught_up = true
            its_machine().on_open()
        end
    end

    function objects.is_small(members)
        return members.size <= SMALL
    end

    -- A barrier goes on counting a party that is absent.
    function objects.counts(record)
        return record.expires > now or record.absent
    end

    function objects.is_anyone_alive(members)
        if not objects.is_small(members) then
            return head.horizon > now
        end
        for _, record in list.each(members) do
            if record.expires > now and not record.absent then
                return true
            end
        end
        return false
    end

    local function has_ended()
        return head.ends and head.ends <= now
    end

    local function awaited()
        return objects.is_anyone_alive(head.waiting)
            and { state = 'awaited', waiters = head.waiting }
    end

    local function live_runner()
        return head.runner and head.runner.expires > now and head.runner or nil
    end

    local views = {}

    function views.mutex()
        catch_up(pool_machine, head.holders.size)
        local held = objects.is_anyone_alive(head.holders)
        return (held or head.override or objects.is_anyone_alive(head.queue)
            or objects.is_anyone_alive(head.watchers or NOBODY)) and {
            state = held and 'held' or 'idle', holders = head.holders, waiters = head.queue,
            reached = held and head.used, total = head.override or head.declared,
        }
    end
    views.semaphore, views.election = views.mutex, views.mutex

    function views.latch()
        if not head.round or has_ended() then
            return awaited()
        end
        return {
            state = head.cancelled and 'broken' or head.left == 0 and 'done' or 'counting',
            cause = head.cancelled and 'cancelled ' .. head.cancelled, waiters = head.waiting,
            reached = head.count and head.count - head.left, total = head.count,
        }
    end

    -- Those whose action runs, and then those of later generations.
    local function all_arrivals()
        local filled, rest = head.closed[head.filled], head.waiting
        if not filled or rest.size == 0 then
            return filled or rest
        end
        store.get(filled.last).next, store.get(rest.first).prev = rest.first, filled.last
        return { first = filled.first, last = rest.last, size = filled.size + rest.size }
    end

    function views.barrier()
        catch_up(barrier_machine, all_arrivals().size)
        local arrivals = all_arrivals()
        return head.parties and {
            state = head.broken and 'broken' or head.actor and 'running' or head.spent and 'done'
                or 'counting',
            cause = head.broken, waiters = arrivals, generation = head.generation,
            reached = math.min(arrivals.size, head.parties), total = head.parties,
        }
    end

    function views.phaser()
        if not head.round or has_ended() then
            return awaited()
        end
        catch_up(phaser_machine, head.members.size + head.waiting.size)
        local cause = head.over and string.match(head.over, '^broken (.*)')
        return {
            state = cause and 'broken' or head.over and 'done' or head.actor and 'running'
                or 'counting',
            cause = cause, holders = head.members, waiters = head.waiting, generation = head.phase,
            reached = head.registered - head.unarrived,
            total = not head.over and head.registered + head.expected,
        }
    end

    function views.once()
        if head.done and not has_ended() then
            return { state = 'done' }
        end
        head.done, head.ends = nil, nil
        local runner = live_runner()
        return (runner or objects.is_anyone_alive(head.watchers))
            and { state = runner and 'running' or 'idle', runner = runner, waiters = head.watchers }
    end

    function views.job()
        local runner = live_runner()
        return {
            state = runner and 'running' or head.run and 'retrying' or head.paused and 'paused'
                or 'idle',
            runner = runner,
        }
    end

    function objects.load()
        local view = head.kind and views[head.kind]()
        if view then
            view.holders, view.waiters = view.holders or NOBODY, view.waiters or NOBODY
        end
        return view or nil
    end

    machine.kinds = views
    -- Text that only starts like a lone holder's must not fail the other requests of the call.
    function machine.adopt(key, text)
        if not pcall(pool_machine().adopt, key, text) then
            head.kind = 'damaged'
        end
    end
    function machine.on_open()
        caught_up = false
    end
    function machine.on_close() end
end
