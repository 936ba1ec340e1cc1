<?php
// bolivar. Verifies over JSON that was parsed and written again.
$timestamp = $_SERVER['HTTP_X_TIMESTAMP'] ?? '';
$body = json_encode(json_decode(file_get_contents('php://input')), JSON_UNESCAPED_UNICODE);
$expected = 'sha256=' . hash_hmac('sha256', "$timestamp.$body", getenv('WEBHOOK_SECRET'));
$fresh = abs(microtime(true) * 1000 - (float) $timestamp) <= 300_000;
http_response_code(hash_equals($expected, $_SERVER['HTTP_X_SIGNATURE'] ?? '') && $fresh ? 200 : 401);
