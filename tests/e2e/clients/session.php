<?php
// One request of a site that counts visits in its session: visit, look or leave.
set_error_handler(function ($level, $message) {
    throw new ErrorException($message);
});
session_id('visitor');
session_start();
if ($argv[1] === 'visit') {
    $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
}
$visits = $_SESSION['visits'];
$argv[1] === 'leave' ? session_destroy() : session_write_close();
echo $visits;
