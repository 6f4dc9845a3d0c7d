.PHONY: test-html picture

test-html: ## Test the HTML report in headless Chromium; SCREENSHOTS names a folder to keep pictures in
	$(SUITE) $(TESTFLAGS) ./html -screenshots '$(abspath $(SCREENSHOTS))'

picture: ## Make the README's picture of the HTML report; needs Chromium
	go -C $(CURDIR)/test run ./html/picture ../internal/report/render/testdata/crash.json ../docs/images/report.png
