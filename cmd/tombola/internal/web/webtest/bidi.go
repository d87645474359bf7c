package webtest

import (
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/websocket"
)

// bidiOrigin is the Origin header that the WebSocket client must send, and Firefox must allow.
const bidiOrigin = "http://127.0.0.1"

// A bidiClient is a WebDriver BiDi connection. It is safe for concurrent use.
type bidiClient struct {
	conn         *websocket.Conn
	lastID       atomic.Int64
	repliesByID  sync.Map // int64 to chan bidiMessage
	disconnected chan struct{}
}

// A bidiMessage is a reply to a command or, if it has a Method, an event.
type bidiMessage struct {
	ID                     int64
	Method, Error, Message string
	Result, Params         json.RawMessage
}

type bidiParams = map[string]any

// newBidiClient upgrades conn, and passes each event to handleEvent until conn is closed.
func newBidiClient(conn net.Conn, handleEvent func(bidiMessage)) (*bidiClient, error) {
	config, err := websocket.NewConfig("ws://"+conn.RemoteAddr().String()+"/session", bidiOrigin)
	if err != nil {
		return nil, err
	}
	socket, err := websocket.NewClient(config, conn)
	if err != nil {
		return nil, err
	}
	client := &bidiClient{conn: socket, disconnected: make(chan struct{})}
	go func() {
		defer close(client.disconnected)
		for {
			var message bidiMessage
			if websocket.JSON.Receive(socket, &message) != nil {
				return
			}
			if message.Method != "" {
				handleEvent(message)
			} else if replies, ok := client.repliesByID.Load(message.ID); ok {
				replies.(chan bidiMessage) <- message
			}
		}
	}()
	return client, nil
}

// call sends a command, and decodes its result into result, unless that is nil.
func (c *bidiClient) call(method string, params bidiParams, result any) error {
	id, replies := c.lastID.Add(1), make(chan bidiMessage, 1)
	c.repliesByID.Store(id, replies)
	defer c.repliesByID.Delete(id)
	if err := websocket.JSON.Send(c.conn, bidiParams{"id": id, "method": method, "params": params}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	select {
	case reply := <-replies:
		if reply.Error != "" {
			return fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, result)
	case <-c.disconnected:
		return fmt.Errorf("%s: the browser disconnected", method)
	case <-time.After(waitTimeout):
		return fmt.Errorf("%s: no reply within %v", method, waitTimeout)
	}
}
