<?php

declare(strict_types=1);

require __DIR__ . '/autoload.php';
require_once 'Cache/IntegrationTests/autoload.php';
