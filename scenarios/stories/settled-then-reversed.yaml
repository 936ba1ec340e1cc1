version: 1
title: A reversal after a settlement takes effect
about: The bank takes back a payment that had settled. The reversal is a new event about the same payment, and is no duplicate.
check: order/reversal-after-settlement
steps:
  - emit: settled
    events: all
  - expect: {response: accepted, like: settled}
  - emit: reversed
    events: all
  - expect: {response: accepted, like: reversed}
