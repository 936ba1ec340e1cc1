<?php
// Confirms and books the events that index.php stored. Run one, beside the web server.
declare(strict_types=1);

require __DIR__ . '/common.php';

// The ledger entries that a payment must have in each state, with their signs. A reversed one was settled first.
const ENTRIES = ['failed' => [], 'settled' => ['settled' => 1], 'reversed' => ['settled' => 1, 'reversed' => -1]];

/** @return array{id: string, status: string, amount: string}|null null if the provider does not know it */
function lookUp(string $paymentId): ?array
{
    $context = stream_context_create(['http' => [
        'header' => 'x-api-key: ' . setting('API_KEY'),
        'timeout' => 2,
        'ignore_errors' => true,
    ]]);
    $body = @file_get_contents(setting('API_BASE') . '/v1/payments/' . rawurlencode($paymentId), context: $context);
    $status = $body === false ? 'nothing' : explode(' ', $http_response_header[0])[1];
    return match ($status) {
        '200' => json_decode($body, true, flags: JSON_THROW_ON_ERROR),
        '404' => null,
        default => throw new RuntimeException("the lookup answered $status"),
    };
}

/**
 * Your business logic goes here. It commits together with the mark that the event is done.
 *
 * @param array{id: string, status: string, amount: string} $payment
 */
function book(PDO $db, array $payment): void
{
    $entries = ENTRIES[$payment['status']] ?? throw new RuntimeException("it is still {$payment['status']}");
    $order = query($db, 'SELECT amount FROM orders WHERE payment_id = ?', [$payment['id']])
        ?? throw new RuntimeException('its order may not be stored yet');
    $amount = (int) $payment['amount'];
    $state = $payment['status'] === 'settled' && $amount !== (int) $order['amount'] ? 'review' : $payment['status'];
    query($db, "UPDATE orders SET state = ? WHERE payment_id = ? AND state != 'reversed'", [$state, $payment['id']]);
    foreach ($entries as $entry => $sign) {
        query($db, 'INSERT INTO ledger VALUES (?, ?, ?) ON CONFLICT DO NOTHING', [$payment['id'], $entry, $sign * $amount]);
    }
}

/** Reports whether an event was due. */
function workOne(PDO $db): bool
{
    $job = query($db, 'SELECT event_id, payment_id, attempts FROM inbox WHERE due_at <= ? ORDER BY due_at LIMIT 1', [microtime(true)]);
    if ($job === null) {
        return false;
    }
    try {
        $payment = lookUp($job['payment_id']); // booking the polled state makes the events' order harmless
        $db->beginTransaction();
        // Writing first takes SQLite's lock, for which a transaction that has already read cannot wait.
        query($db, 'UPDATE inbox SET due_at = NULL WHERE event_id = ?', [$job['event_id']]);
        $payment === null ? error_log("the provider does not know payment {$job['payment_id']}") : book($db, $payment);
        $db->commit();
    } catch (Throwable $error) { // the event was acknowledged, so only we can retry it
        error_log("event {$job['event_id']} will be retried: {$error->getMessage()}");
        if ($db->inTransaction()) {
            $db->rollBack();
        }
        $retryAt = microtime(true) + 0.25 * 2 ** min($job['attempts'], 10);
        query($db, 'UPDATE inbox SET attempts = attempts + 1, due_at = ? WHERE event_id = ?', [$retryAt, $job['event_id']]);
    }
    return true;
}

$db = database();
$db->exec(file_get_contents(__DIR__ . '/schema.sql'));
while (true) {
    try {
        workOne($db) || usleep(20_000);
    } catch (PDOException $error) {
        error_log($error->getMessage());
        sleep(1);
    }
}
