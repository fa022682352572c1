<?php

declare(strict_types=1);

// Loads each class of the Composer package, so that PHP checks its signatures against the
// frameworks', and fails unless every parameter, result and property has a type that exists.
//   check_types.php FILE...

require __DIR__ . '/../memlease.stub.php';
require __DIR__ . '/../tests/support/autoload.php';

function isSound(?ReflectionType $type): bool
{
    if (!$type instanceof ReflectionNamedType) {
        return $type !== null && !in_array(false, array_map(isSound(...), $type->getTypes()), true);
    }
    $name = $type->getName();
    return $type->isBuiltin() || in_array($name, ['self', 'static'], true) || class_exists($name)
        || interface_exists($name);
}

/** @return Generator<string, ?ReflectionType> */
function typesIn(ReflectionClass $class): Generator
{
    $isOwn = static fn (ReflectionMethod|ReflectionProperty $member): bool => $member->class === $class->name;
    foreach (array_filter($class->getProperties(), $isOwn) as $property) {
        yield "\$$property->name" => $property->getType();
    }
    foreach (array_filter($class->getMethods(), $isOwn) as $method) {
        if (!$method->isConstructor() && !$method->isDestructor()) {
            yield "$method->name()" => $method->getReturnType();
        }
        foreach ($method->getParameters() as $parameter) {
            yield "$method->name(\$$parameter->name)" => $parameter->getType();
        }
    }
}

$faults = 0;
foreach (array_slice($argv, 1) as $file) {
    $name = 'Memlease\\' . strtr(preg_replace('~^.*src/|\.php$~', '', $file), '/', '\\');
    foreach (typesIn(new ReflectionClass($name)) as $place => $type) {
        if (!isSound($type)) {
            echo "$file: $place lacks a type, or names a class that does not exist\n";
            ++$faults;
        }
    }
}
exit($faults === 0 ? 0 : 1);
