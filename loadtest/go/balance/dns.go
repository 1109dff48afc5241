package main

import (
	"net"
	"net/netip"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// nameServer stands in for a headless Service: every name has one address for each replica.
type nameServer struct {
	socket net.PacketConn

	mutex     sync.Mutex
	addresses []netip.Addr
}

func startNameServer() (*nameServer, error) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &nameServer{socket: socket}
	go server.serve()
	return server, nil
}

func (s *nameServer) publish(address netip.Addr) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.addresses = append(s.addresses, address)
}

func (s *nameServer) serve() {
	packet := make([]byte, 1500)
	for {
		size, client, err := s.socket.ReadFrom(packet)
		if err != nil {
			return
		}
		if answer, err := s.answer(packet[:size]); err == nil {
			_, _ = s.socket.WriteTo(answer, client) // The client asks again.
		}
	}
}

func (s *nameServer) answer(query []byte) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil {
		return nil, err
	}
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, question := range message.Questions {
		if question.Type != dnsmessage.TypeA {
			continue
		}
		for _, address := range s.addresses {
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: address.As4()},
			})
		}
	}
	return message.Pack()
}
