<?php
// Look-aside caching with leases, on a plain socket.
//   php look_aside.php [HOST:PORT]

declare(strict_types=1);

final class Cache
{
    private const HOT_MISS = '1';

    /** @var resource */
    private $stream;

    public function __construct(string $address)
    {
        $this->stream = stream_socket_client("tcp://$address", $code, $reason, 5)
            ?: throw new RuntimeException($reason);
    }

    /** @param callable(): string $load */
    public function getOrFill(string $key, int $ttl, callable $load): string
    {
        while (true) {
            $words = $this->ask('lease-wait 2000 ' . self::checked($key));
            $value = substr((string) stream_get_contents($this->stream, (int) end($words) + 2), 0, -2);
            if (fgets($this->stream) !== "END\r\n") {
                throw new RuntimeException('the reply was cut short');
            }
            if ($words[0] === 'VALUE') {
                return $value;
            }
            if ($words[2] !== self::HOT_MISS) {
                return $this->fill($key, $words[2], $ttl, $load);
            }
        }
    }

    /** Call it after the database has committed. */
    public function invalidate(string $key): void
    {
        $this->ask('delete ' . self::checked($key));
    }

    /** @param callable(): string $load */
    private function fill(string $key, string $token, int $ttl, callable $load): string
    {
        try {
            $value = $load(); // Only after the grant.
        } catch (Throwable $error) {
            $this->ask("lease-set $key $token 0 -1 0\r\n"); // Lets another reader try.
            throw $error;
        }
        $this->ask("lease-set $key $token 0 $ttl " . strlen($value) . "\r\n$value");
        return $value;
    }

    /** @return list<string> */
    private function ask(string $request): array
    {
        fwrite($this->stream, "$request\r\n");
        $line = rtrim((string) fgets($this->stream), "\r\n");
        $words = explode(' ', $line);
        if ($line === '' || str_ends_with($words[0], 'ERROR')) {
            throw new RuntimeException($line);
        }
        return $words;
    }

    private static function checked(string $key): string
    {
        return preg_match('/\A\S{1,250}\z/', $key) === 1 ? $key : throw new ValueError('not a cache key');
    }
}

$cache = new Cache($argv[1] ?? '127.0.0.1:11211');
$reads = 0;
foreach (['first', 'second'] as $row) {
    $cache->invalidate('name');
    for ($i = 0; $i < 20; $i++) {
        $seen = $cache->getOrFill('name', 60, function () use ($row, &$reads): string {
            $reads++;
            return $row;
        });
    }
    echo "name: $seen, database reads so far: $reads\n";
}
