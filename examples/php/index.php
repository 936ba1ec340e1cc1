<?php
// A bolivar receiver on plain PHP and SQLite: verify, store, answer. worker.php does the rest.
declare(strict_types=1);

require __DIR__ . '/common.php';

const TOLERANCE_MS = 5 * 60 * 1000;
const KNOWN_EVENTS = ['payment.settled', 'payment.failed', 'payment.reversed'];

function isAuthentic(string $body, string $timestamp, string $signature): bool
{
    // The key is the whole secret, whsec_ included.
    $expected = 'sha256=' . hash_hmac('sha256', "$timestamp.$body", setting('WEBHOOK_SECRET'));
    return hash_equals($expected, $signature)
        && ctype_digit($timestamp)
        && abs(microtime(true) * 1000 - (float) $timestamp) <= TOLERANCE_MS;
}

function webhook(): int
{
    $body = file_get_contents('php://input'); // the bytes as they came, never json_encode() of them
    if (!isAuthentic($body, $_SERVER['HTTP_X_TIMESTAMP'] ?? '', $_SERVER['HTTP_X_SIGNATURE'] ?? '')) {
        return 401;
    }
    // The type and the id come from the body, as their headers are not signed.
    $event = json_decode($body, true, flags: JSON_THROW_ON_ERROR);
    if (in_array($event['eventType'], KNOWN_EVENTS, true)) {
        query(
            database(),
            'INSERT INTO inbox (event_id, payment_id, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING',
            [$event['id'], $event['payload']['paymentId'], $body], // nothing else in a payload is promised
        );
    }
    return 204;
}

/** Stands for the code in your app that asks the provider for a payment and stores its order. */
function prepare(): int
{
    $order = json_decode(file_get_contents('php://input'), true, flags: JSON_THROW_ON_ERROR);
    query(database(), 'INSERT INTO orders (payment_id, amount) VALUES (?, ?)', [$order['id'], $order['amountMinor']]);
    return 204;
}

function probe(string $paymentId): int
{
    $order = query(database(), 'SELECT state, effects, balance FROM books WHERE payment_id = ?', [$paymentId]);
    if ($order === null) {
        return 404;
    }
    header('Content-Type: application/json');
    echo json_encode($order);
    return 200;
}

$route = $_SERVER['REQUEST_METHOD'] . ' ' . strtok($_SERVER['REQUEST_URI'], '?');
try {
    $status = match (true) {
        $route === 'POST /webhook' => webhook(),
        getenv('ENABLE_PROBE') && $route === 'POST /orders' => prepare(),
        getenv('ENABLE_PROBE') && str_starts_with($route, 'GET /probe/') => probe(rawurldecode(basename($route))),
        default => 404,
    };
} catch (Throwable $error) {
    // Uncaught, with display_errors on, this would be a 200 and the provider would not retry.
    error_log($error->getMessage());
    $status = 503;
}
http_response_code($status);
