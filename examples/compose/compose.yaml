# A sandbox and a receiver on one network. docs/install.md says how to build the images and use them.
services:
  paydrill:
    image: ${PAYDRILL_IMAGE:-paydrill}
    environment:
      PAYDRILL_PROVIDER: bolivar
      PAYDRILL_SECRET: &secret whsec_example_0123456789abcdef
      PAYDRILL_URL: http://receiver:3000/webhook
      PAYDRILL_CONTROL_TOKEN: local-only
    ports:
      - 127.0.0.1:${SANDBOX_PORT:-4780}:4780
    volumes:
      - data:/data

  # Put your own app here.
  receiver:
    image: ${RECEIVER_IMAGE:-receiver}
    environment:
      WEBHOOK_SECRET: *secret
      API_BASE: http://paydrill:4780
      API_KEY: sk_test_example
      ENABLE_PROBE: "1"
    depends_on:
      paydrill: {condition: service_healthy}

volumes:
  data:
