<?php

declare(strict_types=1);

// What Composer would load, from Debian's packages.
require_once 'Psr/Cache/autoload.php';
require_once 'Psr/SimpleCache/autoload.php';
require_once 'Symfony/Bundle/FrameworkBundle/autoload.php';
require_once 'Symfony/Component/Yaml/autoload.php';
require_once 'Illuminate/autoload.php';

spl_autoload_register(static function (string $class): void {
    foreach (['Memlease\\Tests\\' => __DIR__, 'Memlease\\' => __DIR__ . '/../../composer/src'] as $prefix => $folder) {
        $file = $folder . '/' . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
        if (str_starts_with($class, $prefix) && is_file($file)) {
            require $file;
            return;
        }
    }
});
