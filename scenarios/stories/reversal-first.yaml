version: 1
title: A late settlement does not undo its reversal
about: The settlement is held up, so its reversal arrives first. The payment must end reversed.
check: order/late-settlement
steps:
  - happen: settled
    events: all
  - emit: reversed
    events: all
  - emit: settled
  - retry: unaccepted # a receiver may turn the reversal away until it has the settlement
  - expect:
      event: all
      status: published
      state-like: reversed
      effects-at-most: [settled, reversed]
