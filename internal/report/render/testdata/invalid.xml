<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rollout-gate" tests="1" failures="0" errors="1" skipped="0" time="0.000">
  <testsuite name="rollout-gate" tests="1" failures="0" errors="1" skipped="0" time="0.000" timestamp="2026-03-02T09:00:00">
    <testcase name="run" classname="rollout-gate" time="0.000">
      <error type="Invalid" message="unknown flag: --progres-deadline">unknown flag: --progres-deadline</error>
    </testcase>
  </testsuite>
</testsuites>
