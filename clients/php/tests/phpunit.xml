<phpunit bootstrap="support/bootstrap.php" cacheResult="false" failOnRisky="true" failOnWarning="true"
         failOnSkipped="true"/>
