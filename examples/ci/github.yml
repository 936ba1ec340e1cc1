# Save as .github/workflows/webhooks.yml.
name: webhooks
on: [push, pull_request]
permissions:
  contents: read

jobs:
  webhooks:
    runs-on: ubuntu-latest
    env:
      WEBHOOK_SECRET: whsec_only_for_this_job
    steps:
      - uses: actions/checkout@v5

      # The variable names your copy of paydrill, as owner/name. A private one needs a token too.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.DRILL_REPOSITORY }}
          path: .paydrill

      # Your own command: it starts the receiver on port 3000, with a test database.
      - run: ./start-receiver >receiver.log 2>&1 &

      - uses: ./.paydrill
        with:
          url: http://127.0.0.1:3000/webhook
          provider: bolivar
          secret: ${{ env.WEBHOOK_SECRET }}
          probe-url: http://127.0.0.1:3000/probe/{id}
          wait: 60s
          args: |
            --strict

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: paydrill-reports
          path: paydrill-reports
