<?php

declare(strict_types=1);

namespace Memlease\Symfony;

use Memlease\Client;
use Symfony\Component\Cache\Exception\InvalidArgumentException;

/** Reads the DSN of Symfony's memcached provider. docs/symfony.md lists what it may hold. */
final class Dsn
{
    public static function connect(#[\SensitiveParameter] string $dsn): Client
    {
        $pattern = '~^memcached:(?://(?:(?<login>[^@?]*)@)?(?<server>[^?]*))?(?:\?(?<query>.*))?$~';
        if (preg_match($pattern, trim($dsn), $parts) !== 1) {
            throw new InvalidArgumentException('A memlease pool needs a DSN such as memcached://host:11211');
        }
        parse_str($parts['query'] ?? '', $query);
        $query = array_change_key_case($query);
        if (\is_string($query['pool_file'] ?? null)) {
            return new Client($query['pool_file']);
        }

        $servers = self::servers($query['host'] ?? []);
        if (($parts['server'] ?? '') !== '') {
            array_unshift($servers, self::firstServer($parts['server'], $query['weight'] ?? 1));
        }
        $options = ['placement' => self::placement($query), 'gutter' => self::servers($query['gutter'] ?? [])];
        if (($parts['login'] ?? '') !== '') {
            $login = array_map('rawurldecode', explode(':', $parts['login'], 2));
            $query += ['username' => $login[0], 'password' => $login[1] ?? ''];
        }
        if (isset($query['timeout_ms'])) {
            $options['timeout_ms'] = (int) $query['timeout_ms'];
        }
        return new Client($servers, $options + array_intersect_key($query, ['username' => 0, 'password' => 0]));
    }

    /** @return array{address: string, weight: int} */
    private static function firstServer(string $server, mixed $weight): array
    {
        if (preg_match('~^(.+)/(\d+)$~', $server, $parts) === 1) {
            [, $server, $weight] = $parts;
        }
        return self::server(rtrim($server, '/'), $weight);
    }

    /** @return list<array{address: string, weight: int}> */
    private static function servers(mixed $weights): array
    {
        if (!\is_array($weights)) {
            throw new InvalidArgumentException('In a DSN, write host[name:port] and gutter[name:port]');
        }
        return array_map(self::server(...), array_map('strval', array_keys($weights)), $weights);
    }

    /** @return array{address: string, weight: int} */
    private static function server(string $address, mixed $weight): array
    {
        return ['address' => rtrim($address, ':'), 'weight' => is_numeric($weight) ? max((int) $weight, 1) : 1];
    }

    /** @param array<mixed> $query */
    private static function placement(array $query): mixed
    {
        if (isset($query['placement'])) {
            return $query['placement'];
        }
        if (isset($query['hash']) || isset($query['distribution']) || isset($query['prefix_key'])) {
            throw new InvalidArgumentException(
                'memlease does not follow hash, distribution or prefix_key in a DSN. ' .
                'Add placement=ketama to accept that its keys lie elsewhere'
            );
        }
        return ($query['libketama_compatible'] ?? true) ? 'ketama' : 'php-memcached';
    }
}
