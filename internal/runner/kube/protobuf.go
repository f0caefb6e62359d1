package kube

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A list in protobuf is this prefix and an envelope, which has a field for its type and a field for the list.
// The list starts with its metadata.
const protobufPrefix = "k8s\x00"

// selection names the fields of a message to keep, by the numbers in Kubernetes' generated.proto. Nil keeps one whole.
type selection map[protowire.Number]selection

var (
	// A node's name and labels, its spec, and its allocatable resources.
	ofNode = selection{1: {1: nil, 11: nil}, 2: nil, 3: {2: nil}}
	// The envelope's type, and its list's metadata and items.
	ofNodeList = selection{1: nil, 2: {1: nil, 2: ofNode}}
)

// trimNodeList drops what is not read of each node, such as its images. That is most of it, and slow to decode.
// A reply that is not well-formed protobuf is returned as it is, for the decoder to judge.
func trimNodeList(reply []byte) []byte {
	if envelope, isProtobuf := bytes.CutPrefix(reply, []byte(protobufPrefix)); isProtobuf {
		if trimmed, ok := ofNodeList.appendTo(append(make([]byte, 0, len(reply)/2), protobufPrefix...), envelope); ok {
			return trimmed
		}
	}
	return reply
}

// appendTo appends the selected fields of a message.
func (s selection) appendTo(kept, message []byte) (_ []byte, ok bool) {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil, false
		}
		switch inner, selected := s[number]; {
		case inner != nil:
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			kept = protowire.AppendTag(kept, number, kind)
			start := len(kept)
			if kept, ok = inner.appendTo(kept, content); !ok {
				return nil, false
			}
			// The length comes before the content, and is known only now.
			kept = slices.Insert(kept, start, protowire.AppendVarint(nil, uint64(len(kept)-start))...)
		case selected:
			kept = append(kept, message[:length]...)
		}
		message = message[length:]
	}
	return kept, true
}

// peekContinue returns the next page's token if the start of a reply shows it, or else "".
func peekContinue(reply *bufio.Reader) string {
	start, _ := reply.Peek(reply.Size())
	start, isProtobuf := bytes.CutPrefix(start, []byte(protobufPrefix))
	if !isProtobuf {
		return ""
	}
	fields := bytes.NewBuffer(start)
	fields.Next(enterField(fields)) // Skips the type.
	enterField(fields)              // Enters the list.
	var metadata metav1.ListMeta
	if metadata.Unmarshal(fields.Next(enterField(fields))) != nil {
		return ""
	}
	return metadata.Continue
}

// enterField reads a protobuf field's tag and length, and returns how much of its content the buffer holds.
func enterField(fields *bytes.Buffer) int {
	fields.Next(1)
	length, _ := binary.ReadUvarint(fields)
	return int(min(length, uint64(fields.Len())))
}
