package wire

import "fmt"

// CheckStep returns an error unless the message is at the expected step.
func (m *Message) CheckStep(expected StepID) error {
	if m.StepID != expected {
		return fmt.Errorf("step is %+v, expected %+v", m.StepID, expected)
	}
	return nil
}

// CheckRefCount returns an error unless the message has the expected number of refs.
func (m *Message) CheckRefCount(expected int) error {
	if len(m.Refs) != expected {
		return fmt.Errorf("ref count is %d, expected %d", len(m.Refs), expected)
	}
	return nil
}

// CheckBodySize returns an error unless the body has the expected number of bytes.
func (m *Message) CheckBodySize(expected int) error {
	if len(m.Body) != expected {
		return fmt.Errorf("body size is %d bytes, expected %d", len(m.Body), expected)
	}
	return nil
}
