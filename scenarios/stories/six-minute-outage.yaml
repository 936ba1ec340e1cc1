version: 1
title: A six-minute outage loses a Rivopay event
about: Retries keep the first timestamp, so a correct receiver refuses every one after five minutes. The trap is the provider's; reconcile after any outage.
provider: rivopay
check: freshness/stale
steps:
  - receiver: down
  - emit: settled
  - advance: 6m
  - expect: {attempts: 5, status: pending}
  - receiver: ok
  - advance: 24h
  - expect: {response: refused}
