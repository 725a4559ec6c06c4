"""Keep a pull request's comment, check and reruns in line with what is stored."""
