-- Prints a stored request as psql does, with a form feed between prints.
create temporary table webhooks as
  select 1 as id, :'body'::text as cuerpo, :'signature'::text as firma, :'stamp'::bigint as marca, now() as recibido;

select * from webhooks;
\echo '\f'
select id, cuerpo::jsonb as payload, firma, marca from webhooks;
\echo '\f'
select id, jsonb_pretty(cuerpo::jsonb) as payload, firma, marca from webhooks;
\echo '\f'
select id, convert_to(cuerpo, 'UTF8') as payload, firma, marca from webhooks;
\echo '\f'
select id, jsonb_pretty(cuerpo::jsonb) as payload, firma, marca from webhooks \gx
\echo '\f'
copy webhooks to stdout with (format csv, header);
\echo '\f'
copy webhooks to stdout;
\echo '\f'
select json_agg(webhooks) from webhooks;
