// The globals of the web area.
