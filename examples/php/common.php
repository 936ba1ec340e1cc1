<?php
declare(strict_types=1);

/** getenv() gives false for an unset name, and a secret of "" is one that anybody can sign with. */
function setting(string $name): string
{
    return getenv($name) ?: throw new RuntimeException("Set $name.");
}

function database(): PDO
{
    return new PDO('sqlite:' . setting('DATABASE'), options: [
        PDO::ATTR_TIMEOUT => 3,
        PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC,
    ]);
}

/**
 * @param list<string|int|float> $values
 * @return array<string, mixed>|null the first row
 */
function query(PDO $db, string $sql, array $values): ?array
{
    $statement = $db->prepare($sql);
    $statement->execute($values);
    return $statement->fetch() ?: null;
}
