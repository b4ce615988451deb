"""The Multimodal Graph Network (Saqur and Narasimhan, 2020). The rest of d3core never imports it."""
