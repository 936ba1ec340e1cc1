version: 1
title: A settlement with no amount is still a settlement
about: The bank never confirmed, so the provider's own re-check settled the payment. That event carries no amount.
provider: bolivar
check: accept/payment.settled-reaper
steps:
  - emit: settled
    variant: reaper
  - expect:
      sink: {count: 1, contains: reaper, lacks: amount}
      response: accepted
      like: settled
