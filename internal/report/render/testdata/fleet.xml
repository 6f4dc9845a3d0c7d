<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rollout-gate" tests="4" failures="2" errors="0" skipped="1" time="250.000">
  <testsuite name="canary/eu-1" tests="1" failures="0" errors="0" skipped="0" time="41.000" timestamp="2026-03-02T09:00:00">
    <testcase name="deployment/web" classname="rollout-gate.eu-1.shop" time="41.000">
      <system-out>4 of 4 updated, 4 of them available</system-out>
    </testcase>
  </testsuite>
  <testsuite name="prod/us-1" tests="1" failures="1" errors="0" skipped="0" time="204.000" timestamp="2026-03-02T09:00:00">
    <testcase name="deployment/web" classname="rollout-gate.us-1.shop" time="204.000">
      <failure type="Failed" message="CrashLoopBackOff: container app exited with code 1 and has restarted 5 times">CrashLoopBackOff: container app exited with code 1 and has restarted 5 times&#xA;The old version is still serving: 3 replicas available, 4 desired.&#xA;CrashLoopBackOff: container app exited with code 1 and has restarted 5 times&#xA;  container app, exit code 1, in 2 pods: web-6d4f9-2xk8p, web-6d4f9-q7w4n&#xA;  | INFO starting web 1.4.2&#xA;  | connecting to postgres://db:5432/shop&#xA;  | panic: relation &#34;orders_v2&#34; does not exist&#xA;  |     main.go:41&#xA;Nothing was rolled back. To restore the last revision that served:&#xA;  kubectl rollout undo deployment/web -n shop --to-revision=7 --context us-1</failure>
    </testcase>
  </testsuite>
  <testsuite name="prod/us-2" tests="1" failures="1" errors="0" skipped="0" time="0.400" timestamp="2026-03-02T09:00:00">
    <testcase name="cluster us-2" classname="rollout-gate.us-2" time="0.400">
      <failure type="Failed" message="kubectl exited with code 1">kubectl exited with code 1&#xA;CommandFailed: kubectl exited with code 1&#xA;  | Error from server (NotFound): namespaces &#34;shop&#34; not found</failure>
    </testcase>
  </testsuite>
  <testsuite name="prod/ap-1" tests="1" failures="0" errors="0" skipped="1" time="0.000" timestamp="2026-03-02T09:00:00">
    <testcase name="cluster ap-1" classname="rollout-gate.ap-1" time="0.000">
      <skipped message="ToApply: not started"></skipped>
    </testcase>
  </testsuite>
</testsuites>
