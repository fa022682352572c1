<?php

declare(strict_types=1);

// Times each call beside php-memcached's, on two local servers. docs/php.md has the command.
//   compare.php PORT PORT

namespace Memlease\Bench;

use Illuminate\Support\Facades\Cache;
use Memlease\Client;
use Memlease\Symfony\Dsn;
use Memlease\Symfony\MemleaseAdapter;
use Memlease\Tests\LaravelApplication;
use Symfony\Component\Cache\Adapter\MemcachedAdapter;

require __DIR__ . '/../tests/support/autoload.php';

const ROUNDS = 11;
const SECONDS_EACH = 0.02;

/** A value of about that size: rows as a database gives them, or bytes that do not compress. */
function value(string $kind, int $bytes): mixed
{
    if ($kind === 'bytes') {
        return random_bytes($bytes);
    }
    $row = static fn (): array => ['id' => mt_rand(), 'name' => base64_encode(random_bytes(18)), 'active' => true];
    return array_map($row, range(1, intdiv($bytes, \strlen(serialize($row())))));
}

/** Microseconds for one call. */
function timeOf(\Closure $call): float
{
    $call();
    $began = hrtime(true);
    for ($count = 0; ($taken = hrtime(true) - $began) < SECONDS_EACH * 1e9; ++$count) {
        $call();
    }
    return $taken / 1000 / $count;
}

/** Prints the medians of interleaved rounds. */
function compare(string $name, \Closure $ours, \Closure $theirs): void
{
    $rounds = array_map(static fn (): array => [timeOf($ours), timeOf($theirs)], range(1, ROUNDS));
    [$a, $b] = array_map(static function (array $times): float {
        sort($times);
        return $times[intdiv(ROUNDS, 2)];
    }, array_map(null, ...$rounds));
    printf("%-32s %9.1f %9.1f %6.2fx\n", $name, $a, $b, $b / $a);
}

$ports = array_map('intval', \array_slice($argv, 1));
$addresses = array_map(static fn (int $port): string => "127.0.0.1:$port", $ports);
$ours = new Client($addresses, ['placement' => 'php-memcached']);
$theirs = new \Memcached();
$theirs->addServers(array_map(static fn (int $port): array => ['127.0.0.1', $port], $ports));
$unused = static fn (): never => throw new \LogicException('a key was missing');

printf("%-32s %9s %9s\n", 'microseconds', 'memlease', 'memcached');
foreach (['bytes', 'rows'] as $kind) {
    foreach ([100, 1000, 10_000, 100_000] as $size) {
        $value = value($kind, $size);
        $keys = array_map(static fn (int $i): string => "product:$kind:$i", range(1, 100));
        $values = array_fill_keys($keys, $value);
        $key = $keys[0];
        // Each reads what it wrote itself.
        [$mine, $myKeys] = ["$key:m", array_map(static fn (string $key): string => "$key:m", $keys)];
        $myValues = array_fill_keys($myKeys, $value);
        $what = "$size B of $kind";
        compare("setMany, $what", fn () => $ours->setMany($myValues), fn () => $theirs->setMulti($values));
        compare("set, $what", fn () => $ours->set($mine, $value), fn () => $theirs->set($key, $value));
        \count($ours->getMany($myKeys) + $theirs->getMulti($keys)) === 200 or $unused();
        compare("get, $what", fn () => $ours->get($mine), fn () => $theirs->get($key));
        compare("getOrFill, $what", fn () => $ours->getOrFill($mine, 0, $unused), fn () => $theirs->get($key));
        compare("getMany, $what", fn () => $ours->getMany($myKeys), fn () => $theirs->getMulti($keys));
        compare(
            "getOrFillMany, $what",
            fn () => $ours->getOrFillMany($myKeys, 0, $unused),
            fn () => $theirs->getMulti($keys),
        );
    }
}

$ours->set('n', 1);
compare('get, a miss', fn () => $ours->get('absent'), fn () => $theirs->get('absent'));
compare('gets', fn () => $ours->gets('n'), fn () => $theirs->get('n', null, \Memcached::GET_EXTENDED));
compare('add', fn () => $ours->add('n', 1), fn () => $theirs->add('n', 1));
compare('replace', fn () => $ours->replace('n', 1), fn () => $theirs->replace('n', 1));
compare('cas', fn () => $ours->cas('n', 1, 1), fn () => $theirs->cas(1, 'n', 1));
compare('increment', fn () => $ours->increment('n'), fn () => $theirs->increment('n'));
compare('touch', fn () => $ours->touch('n', 0), fn () => $theirs->touch('n', 0));
compare('delete', fn () => $ours->delete('absent'), fn () => $theirs->delete('absent'));
compare('invalidate, 100 keys', fn () => $ours->invalidate($keys), fn () => $theirs->deleteMulti($keys));

/** @param \Closure(object): mixed $call */
function compareOn(string $name, object $ours, object $theirs, \Closure $call): void
{
    compare($name, static fn (): mixed => $call($ours), static fn (): mixed => $call($theirs));
}

$keys = array_map(static fn (int $i): string => "product.$i", range(1, 100));
$ketama = new Client($addresses);
$ketama->setMany($values = array_fill_keys($keys, value('bytes', 100)));
$theirs->setMulti($values);
compare('getMany, ketama to its default', fn () => $ketama->getMany($keys), fn () => $theirs->getMulti($keys));
$theirs->setOption(\Memcached::OPT_LIBKETAMA_COMPATIBLE, true);
compare('getMany, both ketama', fn () => $ketama->getMany($keys), fn () => $theirs->getMulti($keys));

$rows = static fn (): mixed => value('rows', 1000);
$dsn = "memcached://$addresses[0]?host[$addresses[1]]";
$pools = [
    new MemleaseAdapter(Dsn::connect($dsn), 'a'),
    new MemcachedAdapter(MemcachedAdapter::createConnection($dsn), 'b'),
];
LaravelApplication::boot(['stores' => ['memcached' => LaravelApplication::stockStore($ports)]]);
$stores = [Cache::store('memlease'), Cache::store('memcached')];
foreach ($keys as $key) {
    array_map(static fn (object $pool): mixed => $pool->get($key, $rows), $pools);
    $stores[0]->rememberForever($key, $rows);
}
compareOn('Symfony get', ...$pools, call: fn ($pool) => $pool->get('product.1', $unused));
compareOn('Symfony getItems', ...$pools, call: fn ($pool) => [...$pool->getItems($keys)]);
compareOn('Symfony miss and delete', ...$pools, call: fn ($pool) => $pool->get('k', $rows) && $pool->delete('k'));
compareOn('Laravel remember', ...$stores, call: fn ($cache) => $cache->remember('product.1', 60, $unused));
compareOn('Laravel get', ...$stores, call: fn ($cache) => $cache->get('product.1'));
compareOn('Laravel many', ...$stores, call: fn ($cache) => $cache->many($keys));
compareOn('Laravel miss and forget', ...$stores, call: fn ($cache) => $cache->sear('k', $rows) && $cache->forget('k'));
