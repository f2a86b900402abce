"""Keypoints: a finder says where each subject is, and a placer puts the points on it."""
