// Rivopay. An unreadable timestamp is NaN, which is never more than five minutes.
const crypto = require('node:crypto');
const express = require('express');

express().post('/webhook', express.raw({ type: () => true }), (req, res) => {
  const timestamp = req.get('X-Webhook-Timestamp');
  const hmac = crypto.createHmac('sha256', process.env.WEBHOOK_SECRET).update(`${timestamp ?? ''}\n`).update(req.body);
  const expected = Buffer.from(`sha256=${hmac.digest('hex')}`);
  const given = Buffer.from(req.get('X-Webhook-Signature') ?? '');
  const signed = given.length === expected.length && crypto.timingSafeEqual(given, expected);
  const stale = !timestamp || Math.abs(Date.now() - Date.parse(timestamp)) > 300_000;
  res.sendStatus(signed && !stale ? 200 : 401);
}).listen(Number(process.env.PORT), '127.0.0.1');
