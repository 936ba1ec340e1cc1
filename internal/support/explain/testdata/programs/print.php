<?php
// Prints a request as PHP programs do, with a form feed between prints.
declare(strict_types=1);

function dumped(mixed $value): string
{
    ob_start();
    var_dump($value);
    return (string) ob_get_clean();
}

$headers = json_decode($argv[1], true);
$raw = $argv[2];
$server = [];
foreach ($headers as $name => $value) {
    $server['HTTP_' . strtoupper(strtr($name, '-', '_'))] = $value;
}
$lists = array_map(fn (string $value): array => [$value], $headers);

echo implode("\f", [
    print_r($server, true) . $raw,
    print_r($lists, true) . print_r(json_decode($raw, true), true),
    dumped($server) . dumped(json_decode($raw)),
    var_export(['headers' => $headers, 'body' => $raw], true),
    var_export($headers, true) . "\n" . var_export(json_decode($raw, true), true),
    var_export($headers, true) . var_export(json_decode($raw), true),
    '[2026-07-28 20:21:35] production.INFO: webhook ' . json_encode(['headers' => $lists, 'body' => json_decode($raw, true)]) . ' []',
    serialize([$server, $raw]),
]);
