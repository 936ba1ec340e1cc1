<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paydrill bolivar" tests="9" failures="3" errors="0" time="2.115">
  <testsuite name="paydrill.check.bolivar.accept" tests="3" failures="2" errors="0" time="0.356" skipped="0" timestamp="2026-12-25T19:05:58">
    <testcase name="accept/valid-event" classname="paydrill.check.bolivar.accept" time="0.345">
      <system-out>Accepts a valid event</system-out>
    </testcase>
    <testcase name="accept/payment.settled-reaper" classname="paydrill.check.bolivar.accept" time="0.005">
      <failure message="FAIL: The receiver refused an authentic event. The provider would retry it, and in the end give up.">The receiver refused an authentic event. The provider would retry it, and in the end give up.&#xA;Sent: payment.settled, resolved by the provider&#39;s re-check, with no amount&#xA;Rule: Answer 2xx to every authentic event, and act on it. bolivar retries after any other answer.&#xA;Expected: 2xx&#xA;Got: 500 Internal Server Error&#xA;Fix: Handle this event in this shape. Rely only on the fields that the provider guarantees, and take the rest from your own record of the payment.&#xA;Rerun: paydrill check http://localhost:3000/webhook --provider bolivar --secret &#34;$PAYDRILL_SECRET&#34; --probe-url &#39;http://localhost:3000/probe/{id}&#39; --only accept/payment.settled-reaper</failure>
      <system-out>Accepts payment.settled (reaper)</system-out>
    </testcase>
    <testcase name="accept/payment.settled-bare" classname="paydrill.check.bolivar.accept" time="0.006">
      <failure message="FAIL: The receiver refused an authentic event. The provider would retry it, and in the end give up.">The receiver refused an authentic event. The provider would retry it, and in the end give up.&#xA;Sent: payment.settled, only paymentId, the one field that is guaranteed&#xA;Rule: Answer 2xx to every authentic event, and act on it. bolivar retries after any other answer.&#xA;Expected: 2xx&#xA;Got: 500 Internal Server Error&#xA;Fix: Handle this event in this shape. Rely only on the fields that the provider guarantees, and take the rest from your own record of the payment.&#xA;Rerun: paydrill check http://localhost:3000/webhook --provider bolivar --secret &#34;$PAYDRILL_SECRET&#34; --probe-url &#39;http://localhost:3000/probe/{id}&#39; --only accept/payment.settled-bare</failure>
      <system-out>Accepts payment.settled (bare)</system-out>
    </testcase>
  </testsuite>
  <testsuite name="paydrill.check.bolivar.signature" tests="1" failures="0" errors="0" time="0.044" skipped="0" timestamp="2026-12-25T19:05:58">
    <testcase name="signature/short" classname="paydrill.check.bolivar.signature" time="0.044">
      <system-out>Does not crash on a short signature&#xA;WARN: Refused, but crashed. Anyone can fill the error log this way, or worse.&#xA;Sent: a settlement with a signature of four characters&#xA;Rule: Act only on an event whose x-signature is the hmac-sha256 of {timestamp}.{body}.&#xA;Expected: 4xx&#xA;Got: 500 Internal Server Error&#xA;Story:&#xA;  1. The probe read no record&#xA;  2. Sent the forgery: 500 Internal Server Error&#xA;  3. The probe read no record&#xA;Fix: Treat a missing or malformed signature as a wrong one, and answer 401. Node&#39;s timingSafeEqual throws unless both lengths in bytes are equal, and Python&#39;s compare_digest throws on text that is not ASCII.&#xA;Rerun: paydrill check http://localhost:3000/webhook --provider bolivar --secret &#34;$PAYDRILL_SECRET&#34; --probe-url &#39;http://localhost:3000/probe/{id}&#39; --only signature/short</system-out>
    </testcase>
  </testsuite>
  <testsuite name="paydrill.check.bolivar.freshness" tests="1" failures="0" errors="0" time="0.043" skipped="1" timestamp="2026-12-25T19:05:58">
    <testcase name="freshness/future" classname="paydrill.check.bolivar.freshness" time="0.043">
      <skipped message="WAIVED: The receiver acted on it. An event dated in the future stays fresh for that much longer.">The receiver acted on it. An event dated in the future stays fresh for that much longer.&#xA;Waiver: The clock check ships next week. (until 2027-01-31)&#xA;Sent: a settlement, correctly signed for 6 minutes from now&#xA;Rule: Refuse an event whose x-timestamp is more than 5 minutes from now, either way, and no other for its age.&#xA;Expected: no effect&#xA;Got: state &#34;paid&#34; and 1 effect, after answering 200 OK&#xA;Story:&#xA;  1. The probe read no record&#xA;  2. Sent the forgery: 200 OK&#xA;  3. The probe read state &#34;paid&#34; and 1 effect&#xA;Fix: Compare the absolute difference between the timestamp and now, so that the window closes on both sides.&#xA;Rerun: paydrill check http://localhost:3000/webhook --provider bolivar --secret &#34;$PAYDRILL_SECRET&#34; --probe-url &#39;http://localhost:3000/probe/{id}&#39; --only freshness/future</skipped>
      <system-out>Refuses an event 6 minutes ahead</system-out>
    </testcase>
  </testsuite>
  <testsuite name="paydrill.check.bolivar.duplicate" tests="1" failures="1" errors="0" time="0.043" skipped="0" timestamp="2026-12-25T19:05:58">
    <testcase name="duplicate/once-retry" classname="paydrill.check.bolivar.duplicate" time="0.043">
      <failure message="FAIL: The receiver acted more than once on one event: the payment was credited again.">The receiver acted more than once on one event: the payment was credited again.&#xA;Sent: a settlement, and then its second attempt, as after a time-out&#xA;Rule: Delivery is at least once. Dedupe on the id in the body, and answer 2xx to a repeat.&#xA;Expected: state &#34;paid&#34; and 1 effect&#xA;Got: state &#34;paid&#34; and 2 effects&#xA;Story:&#xA;  1. Sent payment.settled: 200 OK&#xA;  2. The probe read state &#34;paid&#34; and 1 effect&#xA;  3. Sent its second attempt: 200 OK&#xA;  4. The probe read state &#34;paid&#34; and 2 effects&#xA;Fix: Insert the id in the body into a column with a unique index, in the same transaction as the effect. If it is already there, do nothing more. A hash of the body or of the signature will not do, where a retry is signed anew.&#xA;Rerun: paydrill check http://localhost:3000/webhook --provider bolivar --secret &#34;$PAYDRILL_SECRET&#34; --probe-url &#39;http://localhost:3000/probe/{id}&#39; --only duplicate/once-retry</failure>
      <system-out>Acts once on the provider&#39;s retry</system-out>
    </testcase>
  </testsuite>
  <testsuite name="paydrill.check.bolivar.order" tests="1" failures="0" errors="0" time="0.085" skipped="1" timestamp="2026-12-25T19:05:58">
    <testcase name="order/late-settlement" classname="paydrill.check.bolivar.order" time="0.085">
      <skipped message="SKIP: Left out by --only or --skip.">Left out by --only or --skip.&#xA;Checks: order/late-settlement</skipped>
      <system-out>Does not let a late settlement undo a reversal</system-out>
    </testcase>
  </testsuite>
  <testsuite name="paydrill.check.bolivar.confirm" tests="1" failures="0" errors="0" time="0.000" skipped="1" timestamp="2026-12-25T19:05:58">
    <testcase name="confirm/reads-back" classname="paydrill.check.bolivar.confirm" time="0.000">
      <skipped message="UNOBSERVED: These rules are about the receiver&#39;s calls to the provider, and paydrill was not serving its API.">These rules are about the receiver&#39;s calls to the provider, and paydrill was not serving its API.&#xA;Checks: confirm/reads-back&#xA;Next step: Add --listen 127.0.0.1:4780, and point the receiver&#39;s API base URL there.</skipped>
      <system-out>Reads the payment back from the provider</system-out>
    </testcase>
  </testsuite>
  <testsuite name="paydrill.check.bolivar.timing" tests="1" failures="0" errors="0" time="0.000" skipped="1" timestamp="2026-12-25T19:05:58">
    <testcase name="timing/lookup-hangs" classname="paydrill.check.bolivar.timing" time="0.000">
      <skipped message="UNOBSERVED: These rules are about the receiver&#39;s calls to the provider, and paydrill was not serving its API.">These rules are about the receiver&#39;s calls to the provider, and paydrill was not serving its API.&#xA;Checks: timing/lookup-hangs&#xA;Next step: Add --listen 127.0.0.1:4780, and point the receiver&#39;s API base URL there.</skipped>
      <system-out>Still answers while the payment lookup hangs</system-out>
    </testcase>
  </testsuite>
</testsuites>
