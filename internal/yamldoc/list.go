package yamldoc

import (
	"bytes"
	"encoding/json"
	"slices"
)

// VisitItems calls visit with each member of the document's "items", and reports whether it has that field.
func (d Document) VisitItems(visit func(Document) error) (bool, error) {
	var list struct {
		Items sharedJSON `json:"items"`
	}
	if err := d.Decode(&list); err != nil || list.Items == nil {
		return false, err
	}
	decoder := json.NewDecoder(bytes.NewReader(list.Items))
	opening, err := decoder.Token()
	if err != nil || opening != nil && opening != json.Delim('[') {
		return true, d.Errorf("items must be a list")
	}
	// Holding the members in a slice would take many times the size of a list of tiny ones.
	for index := 0; decoder.More(); index++ {
		content, err := nextValue(decoder, list.Items)
		if err != nil {
			return true, d.Errorf("%w", err)
		}
		item := d.Item(index, content)
		if err := item.CheckObjectSize(); err != nil {
			return true, err
		}
		if err := visit(item); err != nil {
			return true, err
		}
	}
	return true, nil
}

// convertList converts a List that is too large to parse at once, one item at a time. It finds the items by their
// indentation. A cut in the wrong place, such as inside a quoted string, leaves a piece that does not parse.
func (p *parser) convertList(whole section) (Document, error) {
	before, items, after := cutItems(whole)
	if len(items.text) == 0 || len(before)+len(after) > maxObjectBytes {
		return Document{}, errObjectTooLarge
	}
	// Blank lines stand in for the items, so that errors name the lines of the file.
	blank := bytes.Repeat([]byte("\n"), min(bytes.Count(items.text, []byte("\n")), maxObjectBytes/2))
	list, err := p.convertOne(section{text: slices.Concat(before, blank, after), linesBefore: whole.linesBefore})
	if err != nil {
		return Document{}, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(list.JSON, &fields) != nil || string(fields["items"]) != "null" {
		return Document{}, errObjectTooLarge
	}
	members, err := p.convertItems(items)
	if err != nil {
		return Document{}, err
	}
	delete(fields, "items")
	otherFields, err := json.Marshal(fields)
	if err != nil {
		return Document{}, err
	}
	closing := []byte("]")
	if len(fields) > 0 {
		closing = []byte("],")
	}
	// One allocation of the exact size keeps the peak lower than a growing buffer would.
	pieces := append([][]byte{[]byte(`{"items":[`)}, members...)
	pieces = append(pieces, closing, otherFields[1:])
	list.JSON = bytes.Join(pieces, nil)
	return list, nil
}

// convertItems returns the members of a block sequence as JSON, with commas between them.
func (p *parser) convertItems(items section) ([][]byte, error) {
	indent := len(items.text) - len(bytes.TrimLeft(items.text, " "))
	dash := string(items.text[:indent]) + "-"
	comma := []byte(",")
	var pieces [][]byte
	for item := range items.split(func(line, _ []byte) bool { return startsWithWord(line, dash) }) {
		if len(pieces) == 2*maxDocuments {
			return nil, errTooManyDocuments
		}
		sequence, err := p.convertOne(item)
		if err != nil {
			return nil, err
		}
		if sequence.JSON[0] != '[' {
			return nil, errObjectTooLarge
		}
		pieces = append(pieces, comma, sequence.JSON[1:len(sequence.JSON)-1])
	}
	return pieces[1:], nil
}

func (p *parser) convertOne(part section) (Document, error) {
	if !fitsOneObject(part.text) {
		return Document{}, errObjectTooLarge
	}
	documents, err := p.convert(part)
	if err != nil {
		return Document{}, err
	}
	if len(documents) != 1 {
		return Document{}, errObjectTooLarge
	}
	return documents[0], nil
}

// cutItems finds the block sequence under a top-level "items:". The sequence is empty if there is none.
func cutItems(whole section) (before []byte, items section, after []byte) {
	var start, end int
	var underItems bool
	for line := range bytes.Lines(whole.text) {
		content := bytes.TrimSpace(line)
		isItem := startsWithWord(content, "-")
		switch {
		case len(content) == 0 || content[0] == '#':
		case start == 0 && underItems && isItem:
			start = end
		case start == 0:
			underItems = startsWithWord(line, "items:")
		case line[0] != ' ' && !isItem:
			return cutAt(whole, start, end)
		}
		end += len(line)
	}
	if start == 0 {
		start = end
	}
	return cutAt(whole, start, end)
}

func cutAt(whole section, start, end int) (before []byte, middle section, after []byte) {
	middle = whole.from(start)
	middle.text = middle.text[:end-start]
	return whole.text[:start], middle, whole.text[end:]
}
