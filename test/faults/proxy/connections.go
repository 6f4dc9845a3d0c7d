package proxy

import (
	"net"
	"sync"
	"sync/atomic"
)

// Cut closes every connection.
func (p *Proxy) Cut() {
	p.listener.each(func(c *connection) { _ = c.Conn.Close() })
}

// Silence leaves the present connections open but lets nothing through them again, like a NAT gateway that
// has forgotten them. New connections work.
func (p *Proxy) Silence() {
	p.listener.each(func(c *connection) { c.silent.Store(true) })
}

// GoDown cuts every connection, and each new one until it is lifted.
func (p *Proxy) GoDown() (lift func()) {
	p.listener.outages.Add(1)
	p.Cut()
	return func() { p.listener.outages.Add(-1) }
}

type listener struct {
	net.Listener
	outages atomic.Int32

	mutex       sync.Mutex
	connections []*connection
}

func (l *listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.outages.Load() > 0 {
		_ = accepted.Close()
	}
	c := &connection{Conn: accepted}
	l.connections = append(l.connections, c)
	return c, nil
}

func (l *listener) each(act func(*connection)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, c := range l.connections {
		act(c)
	}
}

type connection struct {
	net.Conn
	silent atomic.Bool
}

func (c *connection) Read(buffer []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(buffer); err != nil || !c.silent.Load() {
			return n, err
		}
	}
}

func (c *connection) Write(data []byte) (int, error) {
	if c.silent.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

// Close would be a sign of life, so a silent connection stays open until it is cut.
func (c *connection) Close() error {
	if c.silent.Load() {
		return nil
	}
	return c.Conn.Close()
}
