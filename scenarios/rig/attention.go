package rig

// SetAttention has the model choose open, dnd or focus, and waits until peers see it.
func (t *Turn) SetAttention(mode string) {
	t.Call("cotal_status", map[string]string{"attention": mode})
	t.awaitShown("attention "+mode, func(p Presence) bool { return p.Attention == mode })
}

// SetChannelMode has the model make a channel quiet or muted, and waits until peers see it.
func (t *Turn) SetChannelMode(channel, mode string) {
	t.Call("cotal_channel_mode", map[string]string{"channel": channel, "mode": mode})
	t.awaitShown("#"+channel+" as "+mode, func(p Presence) bool { return p.ChannelModes[channel] == mode })
}

func (t *Turn) awaitShown(what string, shows func(Presence) bool) {
	host := t.server.host
	host.world.Await("the seat's presence to show "+what, func() bool { return shows(host.world.Peer.Sees(host.seat)) })
}
