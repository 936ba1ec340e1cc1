// Rivopay. Buffer.from throws on a missing signature, and timingSafeEqual on one of another length.
const crypto = require('node:crypto');
const express = require('express');

express().post('/webhook', express.raw({ type: () => true }), (req, res) => {
  const timestamp = req.get('X-Webhook-Timestamp');
  const hmac = crypto.createHmac('sha256', process.env.WEBHOOK_SECRET).update(`${timestamp ?? ''}\n`).update(req.body);
  const expected = Buffer.from(`sha256=${hmac.digest('hex')}`);
  const signed = crypto.timingSafeEqual(Buffer.from(req.get('X-Webhook-Signature')), expected);
  res.sendStatus(signed && Math.abs(Date.now() - Date.parse(timestamp)) <= 300_000 ? 200 : 401);
}).listen(Number(process.env.PORT), '127.0.0.1');
