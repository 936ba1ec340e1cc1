version: 1
title: An expired payment is recorded as expired
about: The payer never approves the request. The event is neither a settlement nor a failure, and it may come twice.
provider: rivopay
check: accept/payin.expired
steps:
  - emit: expired
  - expect: {response: accepted}
  - repeat: expired
  - expect: {response: accepted, state-like: expired}
