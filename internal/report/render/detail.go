package render

// maxNotes bounds the lists that are beside the point, such as warnings.
const maxNotes = 20

// detail is how much of a result a summary shows.
type detail struct {
	// rows bounds each table and list.
	rows int
	// sections bounds the targets and the metrics that are shown in full.
	sections int
	causes   int
	changes  int
	logLines int
	// text bounds one message or log line, in bytes.
	text int
}

// fullDetail is what the formats without a size limit show.
var fullDetail = detail{rows: 100, sections: 10, causes: 5, changes: 20, logLines: 200, text: 1000}

// A Markdown summary takes the first level of detail at which it fits.
var levels = []detail{
	fullDetail,
	{rows: 50, sections: 5, causes: 3, changes: 10, logLines: 20, text: 500},
	{rows: 20, sections: 2, causes: 2, changes: 5, logLines: 10, text: 300},
	{rows: 5, sections: 1, causes: 1, changes: 2, logLines: 5, text: 160},
}
