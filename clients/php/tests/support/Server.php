<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Memlease\Client;

/** A real server on a free port, which ends with this object. */
final class Server
{
    // A loaded machine must not look like a failed server.
    public const PATIENT = ['timeout_ms' => 30_000];

    public readonly int $port;
    public readonly string $address;
    private $process;

    public function __construct(array $flags = [], ?string $program = null)
    {
        $portFile = sys_get_temp_dir() . '/memlease-' . bin2hex(random_bytes(8));
        $program ??= getenv('MEMLEASE_BIN') . '/memleased';
        $this->process = proc_open(
            [$program, '-l', '127.0.0.1', '-p', '-1', '-t', '1', '-u', 'root', ...$flags],
            [['null'], ['null'], ['null']],
            $pipes,
            env_vars: ['MEMCACHED_PORT_FILENAME' => $portFile] + getenv(),
        );
        while (!file_exists($portFile)) {
            proc_get_status($this->process)['running'] or throw new \RuntimeException("$program did not start");
            usleep(2000);
        }
        $this->port = sscanf(file_get_contents($portFile), 'TCP INET: %d')[0];
        $this->address = "127.0.0.1:$this->port";
        unlink($portFile);
    }

    public function __destruct()
    {
        $this->kill();
    }

    public function kill(): void
    {
        if (\is_resource($this->process)) {
            proc_terminate($this->process, 9);
            proc_close($this->process);
        }
    }

    public function client(array $options = []): Client
    {
        return new Client([$this->address], $options + self::PATIENT);
    }

    public function stockClient(array $options = []): \Memcached
    {
        $client = new \Memcached();
        $client->setOptions($options);
        $client->addServer('127.0.0.1', $this->port);
        return $client;
    }

    /** The whole reply. */
    public function ask(string $request): string
    {
        $socket = stream_socket_client("tcp://$this->address");
        fwrite($socket, "$request\r\nquit\r\n");
        return stream_get_contents($socket);
    }

    public function put(string $key, int $flags, string $bytes): void
    {
        $this->ask(sprintf("set %s %d 0 %d\r\n%s", $key, $flags, \strlen($bytes), $bytes));
    }

    /** An item's flags and bytes. */
    public function item(string $key): array
    {
        preg_match('/^VALUE \S+ (\d+) \d+\r\n(.*)\r\nEND\r\n$/s', $this->ask("get $key"), $parts);
        return [(int) $parts[1], $parts[2]];
    }

    public function ttl(string $key): int
    {
        return sscanf($this->ask("mg $key t"), 'HD t%d')[0];
    }

    public function stat(string $name): int
    {
        preg_match("/STAT $name (\d+)/", $this->ask('stats'), $parts);
        return (int) $parts[1];
    }
}
