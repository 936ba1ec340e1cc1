# Copy into .gitlab-ci.yml. Set the CI/CD variable DRILL_GIT_URL to the git URL of your copy of paydrill.
build-paydrill:
  stage: build
  image: golang:1.26
  variables:
    CGO_ENABLED: "0" # a static program runs in any image
  script:
    - git clone --depth 1 "$DRILL_GIT_URL" .paydrill
    - go build -C .paydrill -trimpath -o ../paydrill ./cmd/paydrill
  artifacts:
    paths: [paydrill]

webhooks:
  stage: test
  needs: [build-paydrill]
  variables:
    WEBHOOK_SECRET: whsec_only_for_this_job
    PAYDRILL_SECRET: $WEBHOOK_SECRET
  script:
    # Your own command: it starts the receiver on port 3000, with a test database.
    - ./start-receiver >receiver.log 2>&1 &
    - >-
      ./paydrill check http://127.0.0.1:3000/webhook --provider bolivar --wait 60s
      --probe-url 'http://127.0.0.1:3000/probe/{id}' --strict
      --junit report.xml --html report.html --json report.json
  artifacts:
    when: always
    paths: [report.html, report.json, receiver.log]
    reports:
      junit: report.xml
