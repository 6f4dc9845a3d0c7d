<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rollout-gate" tests="1" failures="1" errors="0" skipped="0" time="204.000">
  <testsuite name="rollout-gate" tests="1" failures="1" errors="0" skipped="0" time="204.000" timestamp="2026-03-02T09:00:00">
    <testcase name="deployment/web" classname="rollout-gate.shop" time="204.000">
      <failure type="Failed" message="CrashLoopBackOff: container app exited with code 1 and has restarted 5 times">CrashLoopBackOff: container app exited with code 1 and has restarted 5 times&#xA;The old version is still serving: 3 replicas available, 4 desired.&#xA;CrashLoopBackOff: container app exited with code 1 and has restarted 5 times&#xA;  container app, exit code 1, in 2 pods: web-6d4f9-2xk8p, web-6d4f9-q7w4n&#xA;  | INFO starting web 1.4.2&#xA;  | connecting to postgres://db:5432/shop&#xA;  | panic: relation &#34;orders_v2&#34; does not exist&#xA;  |     main.go:41&#xA;Nothing was rolled back. To restore the last revision that served:&#xA;  kubectl rollout undo deployment/web -n shop --to-revision=7 --context staging</failure>
    </testcase>
  </testsuite>
</testsuites>
