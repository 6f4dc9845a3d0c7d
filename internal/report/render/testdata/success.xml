<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rollout-gate" tests="2" failures="0" errors="0" skipped="0" time="41.000">
  <testsuite name="rollout-gate" tests="2" failures="0" errors="0" skipped="0" time="41.000" timestamp="2026-03-02T09:00:00">
    <testcase name="deployment/web" classname="rollout-gate.shop" time="41.000">
      <system-out>4 of 4 updated, 4 of them available</system-out>
    </testcase>
    <testcase name="deployment/api" classname="rollout-gate.shop" time="41.000">
      <system-out>4 of 4 updated, 4 of them available</system-out>
    </testcase>
  </testsuite>
</testsuites>
