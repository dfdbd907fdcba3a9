"""What a port calls where plain pandas would not keep R's meaning."""
