-- first_due is when the earliest head of a queue falls due, after a time.
CREATE FUNCTION first_due(_target bytea, _sources bytea[], _after bigint)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT min((
            SELECT due FROM queue
            WHERE head AND target = _target AND source = known AND due > _after
            ORDER BY due LIMIT 1))
        FROM unnest(_sources) known);
END $$;

-- own reports whether the node may serve the target now, and if so locks the
-- owner's row, so that claims for one target run one at a time.
CREATE FUNCTION own(_node uuid, _target bytea, _sources bytea[], _due_by bigint, _term interval)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    owner owners;
BEGIN
    SELECT * INTO owner FROM owners WHERE target = _target AND until > now();

    IF owner.node <> _node THEN
        -- An owner that has had its turn gives way to a node that has work from
        -- sources that the owner lacks. A second's silence between the two
        -- keeps the target's rate.
        IF owner.since < now() - _term AND NOT owner.sources @> _sources THEN
            UPDATE owners
            SET node = _node, sources = _sources,
                since = now() + interval '1 second', until = now() + interval '1 second' + _term
            WHERE target = _target AND node = owner.node AND _due_by >= first_due(
                _target, ARRAY(SELECT unnest(_sources) EXCEPT SELECT unnest(owner.sources)), -9223372036854775807);
        END IF;
        RETURN false;
    END IF;

    INSERT INTO owners AS held VALUES (_target, _node, _sources, now(), now() + _term)
    ON CONFLICT (target) DO UPDATE
    SET node = _node, sources = _sources, until = greatest(held.until, excluded.until),
        since = CASE held.node WHEN _node THEN held.since ELSE now() END
    WHERE held.until <= now() OR held.node = _node AND held.since <= clock_timestamp();
    RETURN FOUND;
END $$;

-- claim returns a row for each new lease. If those are fewer than asked for, a
-- last row without a token may say when more falls due. With nothing due it
-- writes nothing, and so lets the node's ownership lapse.
CREATE FUNCTION claim(
    _node uuid, _target bytea, _sources bytea[], _due_by bigint, _limit bigint,
    _hold interval, _term interval, _inline integer)
RETURNS TABLE (lease_token bigint, event_record bytea, payload bytea, next_due bigint)
LANGUAGE plpgsql AS $$
DECLARE
    earliest bigint := first_due(_target, _sources, -9223372036854775807);
    granted  bigint;
BEGIN
    IF earliest IS NULL OR earliest > _due_by THEN
        RETURN QUERY SELECT NULL::bigint, NULL::bytea, NULL::bytea, earliest;
        RETURN;
    END IF;
    IF NOT own(_node, _target, _sources, _due_by, _term) THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH held AS (
        SELECT event, line, node, until FROM leases WHERE target = _target
    ), lapsed AS (
        -- A lapsed lease that is locked is being ended late, and still counts.
        SELECT locked.event FROM held, LATERAL (
            SELECT event FROM leases WHERE target = _target AND event = held.event
            FOR UPDATE SKIP LOCKED) locked
        WHERE held.until <= now()
    ), busy AS (
        SELECT * FROM held WHERE event NOT IN (SELECT event FROM lapsed)
    ), chosen AS (
        SELECT free.* FROM (SELECT DISTINCT unnest(_sources)) known (source), LATERAL (
            SELECT event, line, due FROM queue
            WHERE head AND target = _target AND source = known.source AND due <= _due_by
                AND event NOT IN (SELECT event FROM busy)
                AND (line IS NULL OR line NOT IN (SELECT line FROM busy WHERE line IS NOT NULL))
            ORDER BY due, event LIMIT _limit) free
        ORDER BY due, event
        -- An earlier owner's attempts may still be under way.
        LIMIT greatest(0, _limit - (SELECT count(*) FROM busy WHERE node <> _node))
    ), leased AS (
        INSERT INTO leases (target, event, line, node, until)
        SELECT _target, event, line, _node, clock_timestamp() + _hold FROM chosen
        ON CONFLICT (target, event) DO UPDATE
        SET line = excluded.line, node = _node, until = excluded.until, token = DEFAULT
        RETURNING event, token
    )
    SELECT token,
        (SELECT record FROM events WHERE id = event),
        (SELECT sealed FROM payloads WHERE id = event AND octet_length(sealed) <= _inline),
        NULL::bigint
    FROM leased;

    GET DIAGNOSTICS granted = ROW_COUNT;
    IF granted < _limit THEN
        RETURN QUERY SELECT NULL::bigint, NULL::bytea, NULL::bytea, first_due(_target, _sources, _due_by);
    END IF;
END $$;
