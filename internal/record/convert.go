package record

import "github.com/rollout-gate/rollout-gate/internal/redact"

// converter copies between the wire types and the gate's own. Each field is paired up once, in fields.go,
// for both directions, so what is written is also read. Every function takes the wire side first.
type converter struct {
	// writing copies to the wire. Otherwise the copy is from it.
	writing  bool
	redactor *redact.Redactor
}

// plain copies a value as it is.
func plain[T any](c converter, wire, own *T) {
	if c.writing {
		*wire = *own
	} else {
		*own = *wire
	}
}

// constant copies a string that has a type of its own.
func constant[T ~string](c converter, wire *string, own *T) {
	if c.writing {
		*wire = string(*own)
	} else {
		*own = T(*wire)
	}
}

// text copies text from outside, masked. Version 1 was written with no masking, so reading masks too.
func text(c converter, wire, own *string) {
	if c.writing {
		*wire = c.redactor.Text(*own)
	} else {
		*own = c.redactor.Text(*wire)
	}
}

// expression copies a rule's source, which masking by shape could give another meaning.
func expression(c converter, wire, own *string) {
	plain(c, wire, own)
	if c.writing {
		*wire = c.redactor.Name(*wire)
	}
}

func optional[W, O any](c converter, wire **W, own **O, convert func(converter, *W, *O)) {
	switch {
	case c.writing && *own != nil:
		*wire = new(W)
	case !c.writing && *wire != nil:
		*own = new(O)
	default:
		return
	}
	convert(c, *wire, *own)
}

func list[W, O any, List ~[]O](c converter, wire *[]W, own *List, convert func(converter, *W, *O)) {
	switch {
	case c.writing && *own != nil:
		*wire = make([]W, len(*own))
	case !c.writing && *wire != nil:
		*own = make(List, len(*wire))
	}
	for i := range *wire {
		convert(c, &(*wire)[i], &(*own)[i])
	}
}
