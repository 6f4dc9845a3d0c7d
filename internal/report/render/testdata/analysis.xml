<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rollout-gate" tests="3" failures="1" errors="0" skipped="1" time="301.000">
  <testsuite name="rollout-gate" tests="3" failures="1" errors="0" skipped="1" time="301.000" timestamp="2026-03-02T09:00:00">
    <testcase name="deployment/web" classname="rollout-gate.shop" time="41.000">
      <system-out>4 of 4 updated, 4 of them available</system-out>
    </testcase>
    <testcase name="latency" classname="rollout-gate.analysis" time="121.000">
      <skipped message="Inconclusive (Stopped): 3 passed"></skipped>
      <system-out>passes if result[0] &lt; 0.3&#xA;3 passed ▁█▃&#xA;  09:01:00 Successful [0.21]&#xA;  09:02:00 Successful [0.24]&#xA;  09:03:00 Successful [0.22]</system-out>
    </testcase>
    <testcase name="error-rate" classname="rollout-gate.analysis" time="241.000">
      <failure type="AnalysisFailed" message="2 measurements failed, and failureLimit is 1">passes if result[0] &lt; 0.05&#xA;query: sum(rate(http_errors_total{job=&#34;web&#34;}[1m])) / sum(rate(http_requests_total{job=&#34;web&#34;}[1m]))&#xA;3 passed, 2 failed ▁▁▂▅█&#xA;  09:01:00 Successful [0.002]&#xA;  09:02:00 Successful [0.004]&#xA;  09:03:00 Successful [0.03]&#xA;  09:04:00 Failed [0.08]&#xA;  09:05:00 Failed [0.14]&#xA;decided by the measurement at 09:05:00: [0.14], Failed</failure>
    </testcase>
  </testsuite>
</testsuites>
