<?php
// bolivar. The variable is not set, so getenv() gives false and the key is empty.
$timestamp = $_SERVER['HTTP_X_TIMESTAMP'] ?? '';
$body = file_get_contents('php://input');
$expected = 'sha256=' . hash_hmac('sha256', "$timestamp.$body", getenv('A_SECRET_THAT_NOBODY_SET'));
$fresh = abs(microtime(true) * 1000 - (float) $timestamp) <= 300_000;
http_response_code(hash_equals($expected, $_SERVER['HTTP_X_SIGNATURE'] ?? '') && $fresh ? 200 : 401);
