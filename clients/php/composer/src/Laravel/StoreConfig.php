<?php

declare(strict_types=1);

namespace Memlease\Laravel;

use Memlease\Client;

/**
 * Reads a store of config/cache.php, which may be one that was written for the memcached driver.
 *
 * @internal
 */
final class StoreConfig
{
    // php-memcached's constants, which need not be installed.
    private const OPT_HASH = 2;
    private const OPT_DISTRIBUTION = 9;
    private const OPT_LIBKETAMA_COMPATIBLE = 16;
    private const OPT_COMPRESSION = -1001;
    private const OPT_PREFIX_KEY = -1002;
    private const OPT_SERIALIZER = -1003;
    private const SERIALIZERS = [1 => 'php', 'igbinary', 'json', 'json_array', 'msgpack'];

    /** @param array<string, mixed> $config */
    public static function open(array $config, string $defaultPrefix): MemleaseStore
    {
        $stock = $config['options'] ?? [];
        $clientPrefix = (string) ($stock[self::OPT_PREFIX_KEY] ?? '');
        $options = [
            'compression' => (bool) ($stock[self::OPT_COMPRESSION] ?? true),
            'serializer' => self::SERIALIZERS[$stock[self::OPT_SERIALIZER] ?? 1],
        ];
        $client = isset($config['pool_file'])
            ? new Client($config['pool_file'], $options)
            : self::forServers($config, $options + ['unhashed_prefix' => $clientPrefix]);
        return new MemleaseStore($client, $config['prefix'] ?? $defaultPrefix, $clientPrefix);
    }

    /**
     * @param array<string, mixed> $config
     * @param array<string, mixed> $options
     */
    private static function forServers(array $config, array $options): Client
    {
        $options['placement'] = $config['placement'] ?? self::placement($config['options'] ?? []);
        $weighted = $options['placement'] === 'ketama';
        $options['gutter'] = self::servers($config['gutter'] ?? [], $weighted);
        $login = array_values(array_filter($config['sasl'] ?? []));
        if (\count($login) === 2) {
            [$options['username'], $options['password']] = $login;
        }
        if (isset($config['timeout_ms'])) {
            $options['timeout_ms'] = (int) $config['timeout_ms'];
        }
        return new Client(self::servers($config['servers'] ?? [], $weighted), $options);
    }

    /** @param array<int, mixed> $stock */
    private static function placement(array $stock): string
    {
        if (!empty($stock[self::OPT_LIBKETAMA_COMPATIBLE])) {
            return 'ketama';
        }
        if (!empty($stock[self::OPT_HASH]) || !empty($stock[self::OPT_DISTRIBUTION])) {
            throw new \InvalidArgumentException(
                'memlease does not follow OPT_HASH or OPT_DISTRIBUTION. ' .
                "Set the store's 'placement' to 'ketama' to accept that its keys lie elsewhere"
            );
        }
        return 'php-memcached';
    }

    /**
     * @param array<string|array<string, mixed>> $servers
     * @return array<string|array{address: string, weight: int}>
     */
    private static function servers(array $servers, bool $weighted): array
    {
        return array_map(static fn (string|array $server): string|array => \is_string($server) ? $server : [
            'address' => self::address((string) $server['host'], (int) ($server['port'] ?? 11211)),
            'weight' => $weighted ? max((int) ($server['weight'] ?? 1), 1) : 1,
        ], $servers);
    }

    private static function address(string $host, int $port): string
    {
        return match (true) {
            str_starts_with($host, '/') => $host,
            str_contains($host, ':') => '[' . trim($host, '[]') . "]:$port",
            default => "$host:$port",
        };
    }
}
