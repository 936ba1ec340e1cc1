version: 1
title: Two partial refunds leave the rest
about: The provider tells each refund as a running total, so adding the totals up takes too much back.
check: money/refund-parts
steps:
  - emit: settled
    events: all
  - emit: reversed
    events: all
    refund: 30%
  - emit: reversed
    as: second-refund
    events: all
    refund: 20%
  - retry: unaccepted
  - expect: {like: books}
