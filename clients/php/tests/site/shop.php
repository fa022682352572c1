<?php

declare(strict_types=1);

// A site on Symfony or Laravel. Its database is a folder, in which each read leaves a line.

use Illuminate\Support\Facades\Cache;
use Memlease\Tests\LaravelApplication;
use Memlease\Tests\SymfonyKernel;

require __DIR__ . '/../support/autoload.php';

$folder = $_SERVER['DOCUMENT_ROOT'];
if (is_file("$folder/cache.yaml")) {
    $pool = (new SymfonyKernel($folder))->getContainer()->get('cache.app');
    [$remember, $forget] = [$pool->get(...), $pool->delete(...)];
} else {
    LaravelApplication::boot(json_decode(file_get_contents("$folder/cache.json"), true));
    [$remember, $forget] = [Cache::rememberForever(...), Cache::forget(...)];
}

$query = function (int $microseconds) use ($folder): int {
    $began = hrtime(true);
    $version = (int) file_get_contents("$folder/version");
    usleep($microseconds);
    file_put_contents("$folder/reads", $began . ' ' . hrtime(true) . "\n", FILE_APPEND);
    return $version;
};

if (isset($_GET['write'])) {
    file_put_contents("$folder/draft", $_GET['write']);
    rename("$folder/draft", "$folder/version");
    $forget('hot');
} elseif (isset($_GET['page'])) {
    echo array_sum(array_map(fn ($i) => $remember("row$_GET[page].$i", fn () => $query(0)), range(1, 20)));
} else {
    echo $remember('hot', fn () => $query(random_int(5_000, 40_000)));
}
